// java: -Djava.awt.headless=true
// apt: fontconfig fonts-dejavu-core
import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.awt.Frame;
import java.awt.GradientPaint;
import java.awt.Graphics2D;
import java.awt.GraphicsEnvironment;
import java.awt.HeadlessException;
import java.awt.RenderingHints;
import java.awt.color.ColorSpace;
import java.awt.geom.Ellipse2D;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.awt.image.ConvolveOp;
import java.awt.image.Kernel;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import javax.imageio.ImageIO;
import javax.swing.JLabel;
import javax.swing.SwingUtilities;

/** Drawing, fonts, colour management and image codecs without a display: the JDK's heaviest users of JNI. */
public class Headless {
    static int digest(BufferedImage image) {
        int width = image.getWidth();
        return Arrays.hashCode(image.getRGB(0, 0, width, image.getHeight(), null, 0, width));
    }

    static BufferedImage draw() {
        BufferedImage image = new BufferedImage(200, 100, BufferedImage.TYPE_INT_RGB);
        Graphics2D graphics = image.createGraphics();
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setPaint(new GradientPaint(0, 0, Color.BLUE, 200, 100, Color.ORANGE));
        graphics.fillRect(0, 0, 200, 100);
        graphics.setColor(Color.WHITE);
        graphics.setStroke(new BasicStroke(3));
        graphics.draw(new Ellipse2D.Double(10, 10, 180, 80));
        graphics.setFont(new Font(Font.SANS_SERIF, Font.BOLD, 20));
        graphics.drawString("Ormen Lange", 25, 55);
        System.out.println("text width " + graphics.getFontMetrics().stringWidth("Ormen Lange"));
        // Right-to-left text goes through the shaper.
        graphics.drawString("\u05d0\u05e0\u05d9\u05d9\u05d4", 80, 80);
        graphics.dispose();
        return image;
    }

    static BufferedImage throughCodec(BufferedImage image, String format) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ImageIO.write(image, format, bytes);
        return ImageIO.read(new ByteArrayInputStream(bytes.toByteArray()));
    }

    public static void main(String[] args) throws Exception {
        BufferedImage image = draw();
        System.out.println("drawn " + digest(image));
        for (String format : new String[] {"png", "jpeg", "gif"}) {
            System.out.println(format + " " + digest(throughCodec(image, format)));
        }
        Kernel blur = new Kernel(2, 2, new float[] {0.25f, 0.25f, 0.25f, 0.25f});
        System.out.println("blurred " + digest(new ConvolveOp(blur).filter(image, null)));
        ColorConvertOp toGray = new ColorConvertOp(ColorSpace.getInstance(ColorSpace.CS_GRAY), null);
        System.out.println("gray " + digest(toGray.filter(image, null)));
        String[] families = GraphicsEnvironment.getLocalGraphicsEnvironment().getAvailableFontFamilyNames();
        System.out.println("families " + Arrays.toString(families));
        SwingUtilities.invokeAndWait(() -> System.out.println(new JLabel("keel").getPreferredSize()));
        try {
            new Frame().dispose();
        } catch (HeadlessException e) {
            System.out.println("no window");
        }
    }
}
