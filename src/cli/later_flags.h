/* The release that brought each long option, but for the first's. test_interface.py writes it. */
{.command = "record", .name = "with-children", .release = 2},
