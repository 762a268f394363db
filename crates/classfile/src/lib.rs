//! Internal to Longship: class files, descriptors and decoded bytecode.
