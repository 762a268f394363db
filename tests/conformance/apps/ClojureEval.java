// jars: clojure-1.11.jar spec.alpha.jar core.specs.alpha.jar
// apt: libclojure-java libspec-alpha-clojure libcore-specs-alpha-clojure
// java: -Dclojure.spec.skip-macros=true
// Clojure: thousands of small classes at start-up, and new ones for every form evaluated.
import clojure.java.api.Clojure;

public class ClojureEval {
    static final String[] FORMS = {
        "(reduce +' (map #(*' % % % % % % %) (range 1000)))",
        "[(/ 22 6) (+ 1/3 0.5) (unchecked-multiply 9223372036854775807 3) (bit-shift-left 1 65) (hash [1 \"a\" :k])]",
        "(take 12 ((fn fib [a b] (lazy-seq (cons a (fib b (+ a b))))) 0 1))",
        "(let [m (into {} (for [i (range 2000)] [i (str i)]))] [(count (apply dissoc m (range 0 2000 3))) (m 1234) (take 4 m)])",
        "(do (defprotocol Area (area [s])) (defrecord Square [^double side] Area (area [_] (* side side))) (extend-type String Area (area [s] (count s))) (map area [(->Square 1.5) \"four\"]))",
        "(do (defmulti kind class) (defmethod kind Number [_] :number) (defmethod kind :default [_] :other) (map kind [1 2.0 nil]))",
        "(do (defmacro unless [c & body] `(if ~c nil (do ~@body))) [(macroexpand-1 '(unless a b)) (unless false 1)])",
        "(let [a (ref 100) b (ref 0)] (run! deref (mapv (fn [_] (future (dotimes [_ 25] (dosync (alter a dec) (alter b inc))))) (range 3))) [@a @b])",
        "(loop [i 0 sum 0.0] (if (< i 100000) (recur (inc i) (+ sum (Math/sqrt i))) sum))",
        "(str (proxy [java.util.AbstractList] [] (size [] 2) (get [i] (case (int i) 0 :zero :more))))",
        "(try (locking :lock (inc Long/MAX_VALUE)) (catch ArithmeticException e (.getMessage e)))",
        "(shutdown-agents)",
    };

    public static void main(String[] args) {
        for (int i = 0; i < FORMS.length; i++)
            System.out.println("form " + i + ": " + Clojure.var("clojure.core", "pr-str").invoke(Clojure.var("clojure.core", "load-string").invoke(FORMS[i])));
    }
}
