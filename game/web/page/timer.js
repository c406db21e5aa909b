// A worker that wakes the page sixty times a second. A hidden page gets no frames, and its own
// timers are slowed to one a second or less, but a worker's are not. Each wake-up is asked for, so
// none pile up while the page is busy or frozen.
onmessage = () => setTimeout(() => postMessage(null), 16);
