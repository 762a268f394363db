//! Internal to Longship: everything that knows the JDK 25 class library.
