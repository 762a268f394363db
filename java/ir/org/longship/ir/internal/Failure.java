package org.longship.ir.internal;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** A failure that the framework itself has found, whose message says all. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int MAX_FRAMES_SHOWN = 20;

    Failure(String message) {
        super(message);
    }

    /** Tells of anything thrown, with its causes and without the frames of the framework. */
    static String describe(Throwable thrown) {
        if (thrown instanceof Failure || thrown instanceof Malformed) {
            return thrown.getMessage();
        }
        List<String> lines = new ArrayList<>();
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Throwable cause = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
        for (; cause != null && seen.add(cause); cause = cause.getCause()) {
            lines.add((lines.isEmpty() ? "threw " : "caused by ") + cause);
            List.of(cause.getStackTrace()).stream()
                    .filter(frame -> !isPlumbing(frame.getClassName()))
                    .limit(MAX_FRAMES_SHOWN)
                    .forEach(frame -> lines.add("    at " + frame));
        }
        return String.join("\n", lines);
    }

    private static boolean isPlumbing(String className) {
        return className.startsWith(Failure.class.getPackageName())
                || className.startsWith("jdk.internal.reflect.")
                || className.equals("java.lang.reflect.Method");
    }
}
