//! Internal to Longship: the table of VM flags and compile commands.
