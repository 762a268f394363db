package org.longship.ir.internal;

import java.lang.reflect.Executable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.longship.ir.CompilePhase;

/** The graphs of one compilation, one for each phase that ran. */
final class Compilation {
    private static final List<String> PHASES = List.of(Vm.phases().split("\0"));

    private record Snapshot(String phase, List<Node> nodes) {}

    private final List<Snapshot> snapshots = new ArrayList<>();

    /**
     * Compiles the method. The VM's answer is fields that end in NUL: for each phase its name, its size and its nodes.
     */
    Compilation(Executable method) {
        String[] fields = Vm.compile(method).split("\0", -1);
        for (int next = 0; next < fields.length - 1; ) {
            Snapshot snapshot = new Snapshot(fields[next++], new ArrayList<>());
            for (int left = Integer.parseInt(fields[next++]); left > 0; left--) {
                snapshot.nodes.add(Node.of(Arrays.copyOfRange(fields, next, next += Node.FIELDS)));
            }
            snapshots.add(snapshot);
        }
    }

    List<Node> nodesAt(CompilePhase phase) {
        return switch (phase) {
            case AFTER_PARSING -> before(rank("inlining") + 1);
            case CCP1 -> before(rank("constant propagation") + 1);
            case ITER_GVN1 -> before(rank("load forwarding") + 1);
            case BEFORE_MACRO_EXPANSION -> before(rank("control expansion"));
            case AFTER_MACRO_EXPANSION -> before(rank("value expansion") + 1);
            case BEFORE_MATCHING, PRINT_IDEAL -> before(rank("scheduling"));
            case FINAL_CODE -> snapshots.getLast().nodes;
            case DEFAULT -> throw new IllegalArgumentException("the default phase depends on the node");
        };
    }

    /** The graph as it stands when the compilation first gets to a phase of this rank or a higher one. */
    private List<Node> before(int rank) {
        return snapshots.stream().takeWhile(snapshot -> rank(snapshot.phase) < rank).toList().getLast().nodes;
    }

    private static int rank(String phase) {
        if (!PHASES.contains(phase)) {
            throw new IllegalStateException("the compiler has no phase \"" + phase + "\"");
        }
        return PHASES.indexOf(phase);
    }
}
