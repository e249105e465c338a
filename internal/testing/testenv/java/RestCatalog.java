import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Executors;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.*;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.rest.CatalogHandlers;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.requests.*;

/** Iceberg's own REST handlers on loopback, over a catalog that keeps its metadata in memory: PORT WAREHOUSE. */
public class RestCatalog {
    static final ObjectMapper json = new ObjectMapper();
    static final InMemoryCatalog catalog = new InMemoryCatalog();

    public static void main(String[] args) throws IOException {
        json.setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY);
        json.configure(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, false);
        json.setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);
        RESTSerializers.registerAll(json);
        catalog.initialize("rest", Map.of("warehouse", args[1]));
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 64);
        server.createContext("/v1/", RestCatalog::answer);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
    }

    static void answer(HttpExchange exchange) throws IOException {
        int status = 200;
        Object reply;
        try {
            reply = route(exchange);
        } catch (Exception e) {
            status = statusOf(e);
            reply = Map.of("error", Map.of("message", String.valueOf(e.getMessage()), "type", e.getClass().getSimpleName(), "code", status));
        }
        byte[] body = json.writeValueAsBytes(reply);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
        exchange.close();
    }

    static int statusOf(Exception e) {
        if (e instanceof NoSuchTableException || e instanceof NoSuchNamespaceException) return 404;
        if (e instanceof AlreadyExistsException || e instanceof CommitFailedException) return 409;
        if (e instanceof IllegalArgumentException || e instanceof ValidationException || e instanceof IOException) return 400;
        return 500;
    }

    static Object route(HttpExchange exchange) throws IOException {
        String[] path = Arrays.stream(exchange.getRequestURI().getRawPath().substring(4).split("/"))
            .map(part -> URLDecoder.decode(part, StandardCharsets.UTF_8)).toArray(String[]::new);
        String method = exchange.getRequestMethod();
        var body = exchange.getRequestBody();
        if (path[0].equals("config")) return Map.of("defaults", Map.of(), "overrides", Map.of());
        if (path.length == 1) {
            return method.equals("GET") ? CatalogHandlers.listNamespaces(catalog, Namespace.empty())
                : CatalogHandlers.createNamespace(catalog, json.readValue(body, CreateNamespaceRequest.class));
        }
        Namespace namespace = Namespace.of(path[1]);
        if (path.length == 2) return CatalogHandlers.loadNamespace(catalog, namespace);
        if (path[2].equals("register")) return CatalogHandlers.registerTable(catalog, namespace, json.readValue(body, RegisterTableRequest.class));
        if (path.length == 3 && method.equals("GET")) return CatalogHandlers.listTables(catalog, namespace);
        if (path.length == 3) {
            CreateTableRequest request = json.readValue(body, CreateTableRequest.class);
            return request.stageCreate() ? CatalogHandlers.stageTableCreate(catalog, namespace, request) : CatalogHandlers.createTable(catalog, namespace, request);
        }
        if (path.length > 4) throw new NoSuchTableException("no such route");
        TableIdentifier table = TableIdentifier.of(namespace, path[3]);
        if (method.equals("GET")) return CatalogHandlers.loadTable(catalog, table);
        if (method.equals("POST")) return CatalogHandlers.updateTable(catalog, table, json.readValue(body, UpdateTableRequest.class));
        CatalogHandlers.dropTable(catalog, table);
        return Map.of();
    }
}
