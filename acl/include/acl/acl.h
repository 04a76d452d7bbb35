/* The ACL runtime, as ndops provides it without an NPU. */
#ifndef NDOPS_ACL_H
#define NDOPS_ACL_H

#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `configPath` may be null, and is not read. */
ACL_FUNC_VISIBILITY aclError aclInit(const char* configPath);
ACL_FUNC_VISIBILITY aclError aclFinalize(void);

/* Returns and clears this thread's latest error text; null if there is none. The text is valid
 * until the thread calls this function again. */
ACL_FUNC_VISIBILITY const char* aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif
#endif
