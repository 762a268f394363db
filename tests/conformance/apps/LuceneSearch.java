// jars: lucene-core-8.7.0.jar lucene-analyzers-common-8.7.0.jar lucene-queryparser-8.7.0.jar
// apt: liblucene8-java
// Lucene: index, merge and search memory-mapped files. Scores are floats and must match to the bit.
import java.nio.file.Path;
import java.util.Random;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;

public class LuceneSearch {
    public static void main(String[] args) throws Exception {
        String[] words = "the oar rowing rowed sail sails sailing keel mast fjord north wind storm harbour shield dragon amber silver trade winter".split(" ");
        Random random = new Random(1);
        try (var directory = new MMapDirectory(Path.of("index")); var analyzer = new EnglishAnalyzer()) {
            try (var writer = new IndexWriter(directory, new IndexWriterConfig(analyzer).setMaxBufferedDocs(250).setMergePolicy(new LogDocMergePolicy()))) {
                for (int id = 0; id < 700; id++) {
                    StringBuilder body = new StringBuilder();
                    for (int n = 3 + random.nextInt(25); n > 0; n--) body.append(words[random.nextInt(1 + random.nextInt(words.length))]).append(' ');
                    Document d = new Document();
                    d.add(new StringField("id", "d" + id, Field.Store.YES));
                    d.add(new TextField("body", body.toString(), Field.Store.YES));
                    d.add(new IntPoint("year", 800 + id % 266));
                    writer.addDocument(d);
                }
                writer.deleteDocuments(new Term("body", "winter"));
                writer.forceMerge(1);
            }
            try (var reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                System.out.println("documents " + reader.numDocs() + ", tokens " + reader.getSumTotalTermFreq("body") + ", in range " + searcher.count(IntPoint.newRangeQuery("year", 900, 950)));
                for (String text : new String[] {"sailing", "+dragon +amber -keel", "\"north wind\"", "\"storm harbour\"~3", "s*r", "fjrod~2", "trade^4 OR mast", "winter"}) {
                    Query query = new QueryParser("body", analyzer).parse(text);
                    System.out.print(query + " -> " + searcher.count(query));
                    for (ScoreDoc hit : searcher.search(query, 3).scoreDocs) System.out.print(" " + searcher.doc(hit.doc).get("id") + "=" + hit.score);
                    System.out.println();
                }
            }
        }
    }
}
