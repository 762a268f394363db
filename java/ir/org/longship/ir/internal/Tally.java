package org.longship.ir.internal;

/** Prints failures as they come, and counts them. */
final class Tally {
    private int passed;
    private int failed;

    void pass() {
        passed++;
    }

    void skip(String name) {
        System.out.println("SKIPPED " + name);
    }

    void fail(String name, String report) {
        failed++;
        System.out.print("FAILED " + name + "\n" + report.indent(4));
    }

    boolean hasFailures() {
        return failed > 0;
    }

    boolean isEmpty() {
        return passed + failed == 0;
    }

    @Override
    public String toString() {
        return passed + " passed, " + failed + " failed";
    }
}
