package org.longship.ir.internal;

/** A mistake in how a test is written or asked for, as opposed to a test that fails. */
final class Malformed extends RuntimeException {
    private static final long serialVersionUID = 1;

    Malformed(String message) {
        super(message);
    }

    static void unless(boolean isRight, String message) {
        if (!isRight) {
            throw new Malformed(message);
        }
    }
}
