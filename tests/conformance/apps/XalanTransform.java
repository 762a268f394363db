// jars: xalan2.jar serializer.jar xercesImpl.jar
// apt: libxalan2-java libxerces2-java
// One stylesheet through Apache Xalan's interpreter and through the JDK's compiler, which emits old-style bytecode.
// Xalan locks an Integer and a Boolean, which is an IdentityException once they are values.
// not with: --enable-preview
import java.io.*;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.*;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.*;

public class XalanTransform {
    static final String STYLE = """
        <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
          <xsl:output method="xml" encoding="US-ASCII" omit-xml-declaration="yes"/>
          <xsl:key name="by-port" match="ship" use="@port"/>
          <xsl:template match="/">
            <xsl:for-each select="//ship[generate-id() = generate-id(key('by-port', @port)[1])]">
              <xsl:sort select="sum(key('by-port', @port)/oars)" data-type="number" order="descending"/>
              <port name="{translate(@port, 'abk', 'ABK')}" mean="{format-number(sum(key('by-port', @port)/oars) div count(key('by-port', @port)), '#,##0.00')}">
                <xsl:number value="position() * 49" format="I"/>
                <xsl:apply-templates select="key('by-port', @port)[oars &gt; 57]"/>
              </port><xsl:text>&#10;</xsl:text>
            </xsl:for-each>
            <xsl:call-template name="factorial"><xsl:with-param name="n" select="15"/></xsl:call-template>
          </xsl:template>
          <xsl:template match="ship"><big after="{count(preceding-sibling::ship)}"><xsl:copy-of select="oars"/></big></xsl:template>
          <xsl:template name="factorial">
            <xsl:param name="n"/><xsl:param name="product" select="1"/>
            <xsl:choose>
              <xsl:when test="$n = 0"><xsl:value-of select="$product"/></xsl:when>
              <xsl:otherwise><xsl:call-template name="factorial"><xsl:with-param name="n" select="$n - 1"/><xsl:with-param name="product" select="$product * $n"/></xsl:call-template></xsl:otherwise>
            </xsl:choose>
          </xsl:template>
        </xsl:stylesheet>""";

    public static void main(String[] args) throws Exception {
        String[] ports = {"birka", "hedeby", "kaupang", "j\u00f3rv\u00edk", "dublin"};
        StringBuilder xml = new StringBuilder("<fleet>");
        java.util.Random random = new java.util.Random(1);
        for (int i = 0; i < 300; i++) xml.append("<ship port='%s'><oars>%d</oars></ship>".formatted(ports[random.nextInt(5)], random.nextInt(60)));
        var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new ByteArrayInputStream((xml + "</fleet>").getBytes()));
        System.out.println(document.getClass().getName());
        for (TransformerFactory factory : new TransformerFactory[] {TransformerFactory.newInstance(), TransformerFactory.newDefaultInstance()}) {
            StringWriter out = new StringWriter();
            factory.newTransformer(new StreamSource(new StringReader(STYLE))).transform(new DOMSource(document), new StreamResult(out));
            System.out.println(factory.getClass().getName() + "\n" + out);
        }
    }
}
