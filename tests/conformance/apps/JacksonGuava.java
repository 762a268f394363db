// jars: jackson-core.jar jackson-databind.jar jackson-annotations.jar guava.jar
// apt: libjackson2-databind-java libguava-java
// Jackson's reflective data binding and Guava's collections, caches, hashing and type tokens.
import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.cache.*;
import com.google.common.collect.*;
import com.google.common.eventbus.*;
import com.google.common.hash.Hashing;
import com.google.common.primitives.UnsignedBytes;
import com.google.common.reflect.TypeToken;
import com.google.common.util.concurrent.*;
import java.util.*;

public class JacksonGuava {
    static void p(String label, Object... values) { System.out.println(label + " " + Arrays.deepToString(values)); }
    interface Body { Object run() throws Throwable; }
    static void t(String label, Body b) { try { p(label, b.run()); } catch (Throwable e) { p(label, e.getClass()); } }
    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({@JsonSubTypes.Type(value = Circle.class, name = "circle"), @JsonSubTypes.Type(value = Polygon.class, name = "polygon")})
    sealed interface Shape { }
    record Circle(double radius) implements Shape { }
    record Polygon(List<List<Long>> points, @JsonProperty("is_closed") boolean closed) implements Shape { }
    static class Drawing {
        @JsonProperty private String title = "untitled";
        public Map<Thread.State, Shape[]> layers = new TreeMap<>();
        public byte[] thumbnail;
        @JsonIgnore public int cache;
        private java.math.BigDecimal price;
        public java.math.BigDecimal getPrice() { return price; }
        public void setPrice(java.math.BigDecimal price) { this.price = price; }
    }
    static class Listener { @Subscribe private void on(Number n) { p("  event", n); } }

    public static void main(String[] args) throws Exception {
        ObjectMapper mapper = JsonMapper.builder().enable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY).build();
        String json = """
            [{"title": "\\u00e9\\n", "price": 1.10, "thumbnail": "AP8=", "cache": 1,
              "layers": {"NEW": [{"radius": 1e-7, "kind": "circle"}, {"kind": "polygon", "points": [[9007199254740993, -1]], "is_closed": true}]}}, {}]""";
        List<Drawing> drawings = mapper.readValue(json, new TypeReference<>() { });
        p("bound", drawings.getFirst().layers.get(Thread.State.NEW), drawings.getFirst().thumbnail, drawings.getFirst().cache);
        p("written", mapper.writerWithDefaultPrettyPrinter().writeValueAsString(drawings));
        p("tree", mapper.readTree(json.getBytes()).at("/0/layers/NEW/1/points/0/0").numberType());
        for (String bad : List.of("{\"kind\": \"square\"}", "{\"kind\": \"circle\", \"radius\": []}", "{\"kind\"")) t("rejected", () -> mapper.readValue(bad, Shape.class));
        List<String> words = List.of("fore", "aft", "port", "starboard", "aft", "keel");
        p("collections", ImmutableMultiset.copyOf(words), Multimaps.index(words, String::length), Sets.powerSet(ImmutableSet.of(1, 2, 3)).size(), TreeRangeSet.create(List.of(Range.closed(1, 5), Range.open(4, 9), Range.atLeast(20))).complement());
        LoadingCache<String, Integer> cache = CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(3).recordStats().removalListener(n -> p("  evicted", n.getKey())).build(CacheLoader.from(String::length));
        p("cache", words.stream().map(cache::getUnchecked).toList(), cache.stats().hitCount());
        byte[] bytes = json.getBytes();
        p("hashes", Hashing.murmur3_128().hashBytes(bytes), Hashing.farmHashFingerprint64().hashBytes(bytes), Hashing.sipHash24().hashBytes(bytes), UnsignedBytes.lexicographicalComparator().compare(bytes, json.replace("NEW", "NOW").getBytes()));
        p("types", new TypeToken<HashMap<String, int[]>>() { }.resolveType(Map.class.getMethod("entrySet").getGenericReturnType()));
        EventBus bus = new EventBus();
        bus.register(new Listener());
        List.of(1, "ignored", 2.5).forEach(bus::post);
        SettableFuture<Integer> future = SettableFuture.create();
        new Thread(() -> future.set(21)).start();
        p("future", Futures.transform(future, n -> n * 2, MoreExecutors.directExecutor()).get());
    }
}
