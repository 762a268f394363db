package org.longship.ir.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;

/**
 * The file in which a test VM tells its driver how each test stands. It is written at once, so that it survives a
 * crash.
 */
record Journal(Path file) {
    /** The name under which the VM as a whole is recorded. No method has it. */
    static final String WHOLE_VM = "<vm>";

    enum State { STARTED, PASSED, PASSED_WITHOUT_RULES, BROKE_RULE, FAILED }

    record Entry(State state, String report) {}

    void write(String test, State state, String report) throws IOException {
        String entry = test + "\0" + state + "\0" + report.replace("\0", "\\0") + "\0";
        Files.write(file, entry.getBytes(StandardCharsets.UTF_8), StandardOpenOption.APPEND);
    }

    /** The last whole entry of each test. */
    Map<String, Entry> read() throws IOException {
        String[] fields = new String(Files.readAllBytes(file), StandardCharsets.UTF_8).split("\0", -1);
        Map<String, Entry> entries = new HashMap<>();
        for (int i = 0; i + 3 < fields.length; i += 3) {
            entries.put(fields[i], new Entry(State.valueOf(fields[i + 1]), fields[i + 2]));
        }
        return entries;
    }
}
