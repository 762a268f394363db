package org.longship.ir;

/** When a {@link Check} method is called. */
public enum CheckAt {
    /** After every call of the test. */
    EACH_INVOCATION,
    /** Only after the calls that follow the compilation. */
    COMPILED
}
