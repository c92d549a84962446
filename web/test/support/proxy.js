/** A loopback proxy in front of the server, which delays or fails the API requests that a test selects. */

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { text } from "node:stream/consumers";

const MEDIA_TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const FORWARDED_HEADERS = ["content-type", "content-security-policy", "server-timing", "next-skip", "retry-after"];

/** With AIXQ_WEB_SOURCE set, the page comes from the source tree instead of the binary, which saves a rebuild. */
async function fetchUpstream(serverUrl, { url, method }, body) {
  const filePath = url === "/" ? "/index.html" : url;
  const mediaType = MEDIA_TYPES[extname(filePath)];
  if (!process.env.AIXQ_WEB_SOURCE || !mediaType) return fetch(serverUrl + url, { method, body: body || undefined });
  const policy = (await fetch(serverUrl, { method: "HEAD" })).headers.get("content-security-policy");
  const headers = { "content-type": mediaType, "content-security-policy": policy };
  return new Response(await readFile(new URL(`../..${filePath}`, import.meta.url)), { headers });
}

export class FaultProxy {
  /** The API requests, each as its path, a space and its body. */
  requests = [];
  /** Those that the browser closed before their response. */
  abortedRequests = [];
  #rule;

  static async start(serverUrl) {
    const proxy = new FaultProxy();
    proxy.server = createServer((request, response) =>
      proxy.#forward(serverUrl, request, response).catch(() => response.destroy()),
    );
    await once(proxy.server.listen(0, "127.0.0.1"), "listening");
    proxy.url = `http://127.0.0.1:${proxy.server.address().port}`;
    return proxy;
  }

  async #forward(serverUrl, request, response) {
    const body = await text(request);
    const description = `${request.url} ${body}`;
    const isApiRequest = request.url.startsWith("/api/");
    const rule = isApiRequest && this.#rule?.regex.test(description) ? this.#rule : undefined;
    if (isApiRequest) this.requests.push(description);
    response.on("close", () => response.writableEnded || this.abortedRequests.push(description));
    const upstream = (await rule?.intercept()) ?? (await fetchUpstream(serverUrl, request, body));
    const headers = [...upstream.headers].filter(([name]) => FORWARDED_HEADERS.includes(name));
    response.writeHead(upstream.status, Object.fromEntries(headers)).end(Buffer.from(await upstream.arrayBuffer()));
  }

  /** Delays the requests that match `regex` until `restore`. */
  hold(regex) {
    const { promise, resolve } = Promise.withResolvers();
    this.#rule = { regex, intercept: () => promise, release: resolve };
  }

  /** Closes the connection of each request that matches `regex`, until `restore`. */
  disconnect(regex) {
    this.#rule = { regex, intercept: () => Promise.reject(new Error("disconnected")) };
  }

  /** Answers the requests that match `regex` as a server with a full queue does, until `restore`. */
  overload(regex) {
    const options = { status: 503, headers: { "retry-after": "1" } };
    this.#rule = { regex, intercept: () => Response.json({ error: "the server is overloaded; retry later" }, options) };
  }

  restore() {
    this.#rule?.release?.();
    this.#rule = undefined;
  }

  close() {
    this.restore();
    this.server.closeAllConnections();
    this.server.close();
  }
}
