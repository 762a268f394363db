package org.longship.ir;

import java.util.ArrayList;
import java.util.List;

/** A set of VM flags under which all tests of a class run, in a VM of their own. Its flags win over all others. */
public final class Scenario {
    private final int index;
    private final List<String> flags = new ArrayList<>();

    /** The index names the scenario in reports and in {@code -DScenarios}. */
    public Scenario(int index, String... flags) {
        if (index < 0) {
            throw new IllegalArgumentException("the index of a scenario is negative: " + index);
        }
        this.index = index;
        addFlags(flags);
    }

    public void addFlags(String... more) {
        flags.addAll(List.of(more));
    }

    public int getIndex() {
        return index;
    }

    public List<String> getFlags() {
        return List.copyOf(flags);
    }
}
