package org.longship.ir;

import java.util.Random;
import org.longship.ir.internal.Settings;

/** What {@link TestInfo} and {@link RunInfo} share. Only the framework extends these classes. */
public abstract class AbstractInfo {
    AbstractInfo() {}

    /** Random numbers that depend only on {@code -DSeed} and on which test is running. */
    public static Random getRandom() {
        return Settings.RANDOM;
    }

    /** Whether the framework has yet to compile the test. Always false in {@link RunMode#STANDALONE}. */
    public abstract boolean isWarmUp();
}
