// Times come in UTC, and are shown in the reader's zone.
const day = { day: "numeric", month: "short" };
const minute = { ...day, hour: "2-digit", minute: "2-digit" };
const moments = {
  day: { ...day, year: "numeric" },
  short: minute,
  minute: { ...minute, year: "numeric", timeZoneName: "short" },
  second: { ...minute, year: "numeric", second: "2-digit", timeZoneName: "short" },
};
htmx.onLoad((part) => {
  for (const time of part.querySelectorAll("time[data-style]")) {
    time.textContent = new Date(time.dateTime).toLocaleString("en-GB", moments[time.dataset.style]);
  }
});

// A table that is sorted, or turned to its next page, stays scrolled as far to the side.
let scrolled = [];
addEventListener("htmx:beforeSwap", ({ detail }) => {
  scrolled = [...detail.target.querySelectorAll(".scroll[id]")].map((box) => [box.id, box.scrollLeft]);
});
addEventListener("htmx:afterSwap", () => {
  for (const [id, left] of scrolled.splice(0)) document.getElementById(id)?.scrollTo({ left });
});

// A job's page is reloaded when the job ends. The browser then restores its old scroll position,
// just after this event, which would hide a message.
addEventListener("pageshow", () => {
  const message = document.querySelector("[tabindex='-1'][autofocus]");
  message?.focus({ preventScroll: true });
  requestAnimationFrame(() => message?.scrollIntoView({ block: "nearest" }));
});

// The reply to a form that names an address becomes that page, so a reload sends nothing again.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);
