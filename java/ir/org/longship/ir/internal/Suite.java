package org.longship.ir.internal;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A test class with what its {@code main} said of it, other than flags. */
public record Suite(Class<?> testClass, List<Class<?>> helpers, int defaultWarmup) {
    /** The test class, the helpers, and the classes nested in any of them. */
    Set<Class<?>> classes() {
        List<Class<?>> classes = new ArrayList<>(List.of(testClass));
        classes.addAll(helpers);
        for (int i = 0; i < classes.size(); i++) {
            classes.addAll(List.of(classes.get(i).getDeclaredClasses()));
        }
        return new LinkedHashSet<>(classes);
    }
}
