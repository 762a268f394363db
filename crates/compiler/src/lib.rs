//! Internal to Longship: the sea-of-nodes optimizing compiler.
