/* Every operator X is two calls. aclnnXGetWorkspaceSize checks the arguments and makes an executor;
 * aclnnX runs it and, unless it is repeatable, frees it, even on failure. */
#ifndef NDOPS_ACLNN_UTIL_H
#define NDOPS_ACLNN_UTIL_H

#define ACLNN_API __attribute__((visibility("default")))

#endif
