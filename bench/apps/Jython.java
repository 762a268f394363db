// Leans on: a dynamic language whose every operation is a virtual call on a box, as Jython runs Python.
// jars: jython.jar
// apt: jython
// java: -Dpython.import.site=false -Dpython.cachedir.skip=true --enable-native-access=ALL-UNNAMED
import org.python.core.PyInteger;
import org.python.core.PyObject;
import org.python.util.PythonInterpreter;

public class Jython {
    static final String PROGRAM = """
            class Account(object):
                def __init__(self, name):
                    self.name, self.entries = name, []
                def book(self, day, amount):
                    self.entries.append((day, amount))
                @property
                def balance(self):
                    return sum(amount for _, amount in self.entries)

            def numbers(seed):
                while True:
                    seed = seed * 75 % 65537
                    yield seed

            def distance(a, b):
                row = range(len(b) + 1)
                for i, x in enumerate(a):
                    last, row = row, [i + 1]
                    for j, y in enumerate(b):
                        row.append(min(last[j + 1] + 1, row[j] + 1, last[j] + (x != y)))
                return row[-1]

            def main(size):
                random, accounts = numbers(size), {}
                for day in xrange(size):
                    name = 'account-%x' % (next(random) % 97)
                    if name not in accounts:
                        accounts[name] = Account(name)
                    accounts[name].book(day, next(random) % 200 - 100)
                ranked = sorted(accounts.values(), key=lambda it: (-it.balance, it.name))
                return sum(distance(a.name, b.name) * b.balance for a, b in zip(ranked, ranked[1:]))
            """;

    public static void main(String[] args) {
        try (PythonInterpreter python = new PythonInterpreter()) {
            python.exec(PROGRAM);
            PyObject main = python.get("main");
            Bench bench = new Bench(args);
            while (bench.running()) bench.record(main.__call__(new PyInteger(3000)).asLong());
        }
    }
}
