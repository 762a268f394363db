// Leans on: a state machine of enums, short strings and tree walks, as jsoup parses, queries and cleans HTML.
// jars: jsoup.jar
// apt: libjsoup-java
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.parser.Parser;
import org.jsoup.safety.Cleaner;
import org.jsoup.safety.Safelist;

public class Jsoup {
    static final String POST = """
            <div class="post c%d"><h2>%s</h2><p>%s &amp; <a href="/t/%d" onclick="go()">%s</a><p><b><i>%s</b></i>
            <table><tr><td>%d<td>%s</table><script>track()</script></div>""";

    static long scrape(String page) {
        Document document = Parser.parse(page, "https://example.org/");
        long sum = 0;
        for (Element link : document.select("div.post:not(.c2) > p a[href^=/t/], td:nth-child(2)")) {
            sum = Bench.mix(sum, link.text().hashCode() + link.attr("href").length());
        }
        return Bench.mix(sum, new Cleaner(Safelist.basic()).clean(document).body().html().hashCode());
    }

    public static void main(String[] args) {
        Bench.Rng rng = new Bench.Rng(13);
        String[] words = rng.words(900);
        StringBuilder page = new StringBuilder("<!doctype html><title>Posts</title>");
        for (int i = 0; i < 300; i++) {
            page.append(POST.formatted(i % 5, rng.text(words, 4), rng.text(words, 30), i, rng.text(words, 2),
                    rng.text(words, 5), rng.nextInt(1000), rng.text(words, 1)));
        }
        Bench bench = new Bench(args);
        while (bench.running()) bench.record(scrape(page.toString()));
    }
}
