import java.io.File;
import java.util.Arrays;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;

/** Writes a FileDescriptorSet of the .proto files that were compiled into the jars in its arguments. */
class Descriptors {
  public static void main(String[] jars) throws Exception {
    FileDescriptorSet.Builder all = FileDescriptorSet.newBuilder();
    for (String name : jars) {
      try (JarFile jar = new JarFile(new File(name))) {
        for (JarEntry entry : Collections.list(jar.entries())) {
          String path = entry.getName();
          // The older engine's class needs a protobuf library that Hadoop no longer ships.
          if (path.matches(".*/proto(buf)?/\\w+\\.class") && !path.endsWith("/ProtobufRpcEngineProtos.class")) {
            Class<?> file = Class.forName(path.replace(".class", "").replace('/', '.'));
            if (Arrays.stream(file.getMethods()).anyMatch(m -> m.getName().equals("getDescriptor"))) {
              all.addFile(((FileDescriptor) file.getMethod("getDescriptor").invoke(null)).toProto());
            }
          }
        }
      }
    }
    all.build().writeTo(System.out);
    System.out.flush();
  }
}
