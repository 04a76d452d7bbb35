target_sources(ndops_static PRIVATE cuda/absent.cc)
