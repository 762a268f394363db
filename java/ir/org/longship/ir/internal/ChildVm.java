package org.longship.ir.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** One finished run of {@link TestVm}: what it wrote in its journal, and how it ended if that was not in good order. */
record ChildVm(Map<String, Journal.Entry> entries, String mishap) {
    /** The status of a process that a signal has ended is the signal's number plus this. */
    private static final int SIGNAL_BASE = 128;

    static ChildVm run(Suite suite, List<String> flags, List<Exercise> exercises) {
        try {
            Journal journal = new Journal(Files.createTempFile("longship-irtest", ".journal"));
            try {
                String mishap = await(start(flags, TestVm.arguments(journal, suite, exercises)));
                Map<String, Journal.Entry> entries = journal.read();
                Journal.Entry whole = entries.remove(Journal.WHOLE_VM);
                if (whole != null && whole.state() == Journal.State.FAILED) {
                    mishap = whole.report();
                } else if (whole == null && mishap == null) {
                    mishap = "the test VM exited early with status 0";
                }
                return new ChildVm(entries, mishap);
            } finally {
                Files.delete(journal.file());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Process start(List<String> flags, List<String> arguments) throws IOException {
        // Without background compilation, the profiles of callees do not depend on timing.
        List<String> command = new ArrayList<>(List.of(Path.of("/proc/self/exe").toRealPath().toString(), "-Xbatch"));
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), TestVm.class.getName()));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        builder.environment().put("LONGSHIP_JDK", System.getProperty("java.home"));
        return builder.start();
    }

    private static String await(Process process) {
        try {
            if (!process.waitFor(Settings.timeoutSeconds(), TimeUnit.SECONDS)) {
                process.destroyForcibly().waitFor();
                return "the test VM was stopped after " + Settings.timeoutSeconds() + " s; -DTimeout sets the limit";
            }
        } catch (InterruptedException e) {
            process.destroyForcibly();
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted while tests were running", e);
        }
        int status = process.exitValue();
        String signal = status > SIGNAL_BASE ? " (signal " + (status - SIGNAL_BASE) + ")" : "";
        return status == 0 ? null : "the test VM exited with status " + status + signal;
    }
}
