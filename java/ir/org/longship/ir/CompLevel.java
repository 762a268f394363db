package org.longship.ir;

/** The compiler to use. Longship has one above tier 0. */
public enum CompLevel {
    /** The optimizing compiler. */
    ANY,
    /** The same, by HotSpot's name for it. */
    C2,
    /** None: the test is not run, or the method is not compiled. */
    SKIP
}
