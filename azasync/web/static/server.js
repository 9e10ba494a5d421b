// The websocket to the server. tab.py describes the messages.

const RETRY_MS = 2000;
const DOWN = "the server has stopped, so nothing was changed";

export class Server {
  onRefusal = () => {}; // Gets the reason why that run cannot be shown.
  #socket;
  #requests = new Map(); // The open request of each channel.
  #lastId = 0;

  /** `onOpen` is called after each connection, and `onClose` when one is lost. The address says which run to show. */
  constructor(onOpen, onClose) {
    const connect = () => {
      this.#socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
      this.#socket.onopen = onOpen;
      this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
      this.#socket.onclose = () => {
        const unanswered = [...this.#requests.values()];
        this.#requests.clear();
        for (const request of unanswered) request.error?.(DOWN);
        onClose();
        setTimeout(connect, RETRY_MS);
      };
    };
    connect();
  }

  /** Send a request, which cancels the channel's last one. `listeners` may have `data`, `error` and `done`. */
  ask(channel, request, listeners = {}) {
    if (this.#send(channel, request)) this.#requests.set(channel, { id: this.#lastId, ...listeners });
    else listeners.error?.(DOWN);
  }

  cancel(channel) {
    if (this.#requests.delete(channel)) this.#send(channel, null);
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  isBusy(channel) {
    return this.#requests.has(channel);
  }

  #send(channel, request) {
    if (!this.isOpen) return false;
    this.#socket.send(JSON.stringify({ channel, id: ++this.#lastId, request }));
    return true;
  }

  #receive({ channel, id, data, error, refusal }) {
    if (refusal) return this.onRefusal(refusal);
    const request = this.#requests.get(channel);
    if (request?.id !== id) return;
    if (data) return request.data?.(data);
    this.#requests.delete(channel);
    if (error) request.error?.(error);
    else request.done?.();
  }
}
