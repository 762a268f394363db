// jars: js.jar
// apt: librhino-java
// Rhino, first as an interpreter and then compiling JavaScript to classes.
import org.mozilla.javascript.*;

public class RhinoScripts {
    static final String[] SCRIPTS = {
        "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } fib(20)",
        "[0.1 + 0.2, 1 / -0, -7 % 2, 1 << 31, -1 >>> 0, 4294967296.5 | 0, NaN == NaN, (255.5).toString(16), 1e21, (1.005).toFixed(2)].join()",
        "var counters = [1, 2].map(s => { var n = 0; return () => n += s }); counters[1](); counters.map(c => c()).join()",
        "function* squares() { try { for (var i = 1; ; i++) yield i * i } finally { log = 'closed' } } var g = squares(); [g.next().value, g.next().value, g.return(0).done, log].join()",
        "(function () { for (var i = 0; i < 3; i++) try { try { if (i == 1) null.x; continue } finally { log += i } } catch (e) { return e.name + log } })()",
        "JSON.stringify(JSON.parse('{\"a\":[1,2e3,{\"b\":null}],\"\\\\u00e9\":true}'), null, 0) + 'x1y22'.replace(/(\\d+)/g, (m, d) => d * 2)",
        "var sieve = new Uint8Array(20000), count = 0; for (var p = 2; p < 20000; p++) if (!sieve[p]) { count++; for (var q = p * p; q < 20000; q += p) sieve[q] = 1 } count",
        "var list = new java.util.ArrayList(); ['ccc', 'a', 'bb'].forEach(s => list.add(s)); java.util.Collections.sort(list, (a, b) => a.length - b.length); list",
        "java.util.Objects.requireNonNullElseGet(null, new JavaAdapter(java.util.function.Supplier, { n: 7, get: function () { return 'item' + this.n } }))",
        "try { java.lang.Integer.parseInt('x') } catch (e) { e.javaException.getClass().getName() }",
        "\n\nundefinedName + 1",
    };

    public static void main(String[] args) {
        for (int level : new int[] {-1, 9}) {
            try (Context cx = Context.enter()) {
                cx.setLanguageVersion(Context.VERSION_ES6);
                cx.setOptimizationLevel(level);
                Scriptable scope = cx.initStandardObjects();
                for (int i = 0; i < SCRIPTS.length; i++) {
                    System.out.print("level " + level + " script " + i + ": ");
                    try { System.out.println(Context.toString(cx.evaluateString(scope, SCRIPTS[i], "script", 1, null))); } catch (RhinoException e) { System.out.println(e.getMessage()); }
                }
            }
        }
    }
}
