//! Internal to Longship: classes, heap, threads, stack walking and tiering.
