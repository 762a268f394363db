// Leans on: traits, builders and closures, as Scala's immutable collections index and rank a text.
// jars: scala-library.jar
// apt: scala-library
import java.util.function.BiFunction;
import java.util.function.Function;
import scala.Function1;
import scala.Function2;
import scala.Tuple2;
import scala.collection.Traversable;
import scala.collection.immutable.List;
import scala.collection.immutable.List$;
import scala.collection.immutable.Map;
import scala.collection.immutable.TreeMap;
import scala.collection.immutable.Vector;
import scala.collection.immutable.Vector$;
import scala.math.Ordering;
import scala.runtime.AbstractFunction1;
import scala.runtime.AbstractFunction2;

// Java sees only the erased types of Scala's collections.
@SuppressWarnings({"rawtypes", "unchecked"})
public class ScalaCollections {
    static <A, B> Function1<A, B> unary(Function<A, B> body) {
        return new AbstractFunction1<>() {
            @Override
            public B apply(A a) { return body.apply(a); }
        };
    }

    static <A, B, C> Function2<A, B, C> binary(BiFunction<A, B, C> body) {
        return new AbstractFunction2<>() {
            @Override
            public C apply(A a, B b) { return body.apply(a, b); }
        };
    }

    static long rank(Vector words) {
        Traversable kept = (Traversable) words.filter(unary((String word) -> word.length() > 2));
        Traversable pairs = (Traversable) kept.map(
                unary((String word) -> new Tuple2<>(word.substring(0, 2), word)), Vector$.MODULE$.canBuildFrom());
        Map groups = pairs.groupBy(unary((Tuple2 pair) -> pair._1()));
        TreeMap empty = new TreeMap(Ordering.String$.MODULE$);
        TreeMap sizes = (TreeMap) groups.foldLeft(empty, binary((TreeMap tree, Tuple2 group) ->
                tree.updated(group._1(), ((Traversable) group._2()).toSet().size())));
        List ranked = (List) sizes.toList().sortBy(unary((Tuple2 entry) -> entry._2()), Ordering.Int$.MODULE$);
        List prefixes = (List) ((Traversable) ranked).flatMap(
                unary((Tuple2 entry) -> ((Traversable) groups.apply(entry._1())).take(3)), List$.MODULE$.canBuildFrom());
        return (Long) prefixes.foldLeft(0L, binary((Long sum, Tuple2 pair) -> Bench.mix(sum, pair.hashCode())));
    }

    public static void main(String[] args) {
        Bench.Rng rng = new Bench.Rng(5);
        Vector words = Vector$.MODULE$.empty();
        for (String word : rng.text(rng.words(4000), 20_000).split(" ")) words = words.appendBack(word);
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(rank(words));
    }
}
