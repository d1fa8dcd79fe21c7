/* The heap for reading a large recording. It is the process's, so the library leaves it alone. */
#pragma once

/* Asks for huge pages under later allocations. Where there are none, nothing changes. */
void prefer_huge_pages(void);
