// In a hidden frame: passes jobs and reports between a page of another origin and the worker.
import { connectDirectly } from "./connect.js";

addEventListener("message", ({ data, source, ports: [port] }) => {
  if (source !== parent || data !== "kernelwalk:connect") return;
  port.postMessage({ loaded: 0 });
  const send = connectDirectly((report) => port.postMessage(report));
  port.onmessage = ({ data }) => send(data);
});
