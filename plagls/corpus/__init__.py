"""Sources of reference documents, and keeping an index consistent with one."""
