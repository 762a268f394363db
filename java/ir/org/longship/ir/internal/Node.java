package org.longship.ir.internal;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A node of a graph, in the words of the compiler's {@code NodeView}. A field that does not apply is empty.
 *
 * @param operand the {@code value} of its first operand
 * @param place the file and line that it was made for
 */
record Node(String id, String kind, String value, String operand, String storage, String subject, String place) {
    static final int FIELDS = 7;

    static Node of(String[] fields) {
        return new Node(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]);
    }

    @Override
    public String toString() {
        return Stream.of("#" + id, kind, value, subject.replace('/', '.'), place.isEmpty() ? "" : "at " + place)
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(" "));
    }
}
