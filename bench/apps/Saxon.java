// Leans on: chains of iterators and interface calls, as Saxon groups and sorts a document with XQuery.
// jars: Saxon-HE.jar
// apt: libsaxonhe-java
import java.io.StringReader;
import java.io.StringWriter;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.SaxonApiException;
import net.sf.saxon.s9api.XQueryEvaluator;
import net.sf.saxon.s9api.XQueryExecutable;

public class Saxon {
    static final String QUERY = """
            <towns>{
              for $sale in //sale[xs:integer(@cents) > 500]
              group by $town := string($sale/town)
              let $words := distinct-values($sale/note ! tokenize(., ' '))
              order by sum($sale/@cents) descending, $town
              return <town name="{upper-case($town)}" sales="{count($sale)}">{
                string-join(sort($words[string-length() > 6]), ',')
              }</town>
            }</towns>""";

    public static void main(String[] args) throws SaxonApiException {
        Bench.Rng rng = new Bench.Rng(14);
        String[] towns = rng.words(60), words = rng.words(700);
        StringBuilder sales = new StringBuilder("<sales>");
        for (int i = 0; i < 1500; i++) {
            sales.append("<sale cents='%d'><town>%s</town><note>%s</note></sale>"
                    .formatted(rng.nextInt(9000), towns[rng.nextInt(towns.length)], rng.text(words, 6)));
        }
        String document = sales + "</sales>";
        Processor processor = new Processor(false);
        XQueryExecutable query = processor.newXQueryCompiler().compile(QUERY);
        Bench bench = new Bench(args);
        while (bench.running()) {
            XQueryEvaluator evaluator = query.load();
            StringWriter report = new StringWriter();
            evaluator.setSource(new StreamSource(new StringReader(document)));
            evaluator.run(processor.newSerializer(report));
            bench.record(report.toString().hashCode());
        }
    }
}
