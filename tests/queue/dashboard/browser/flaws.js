// Returns what is too wide, too small to tap, or too faint to read, by the measures of WCAG 2.2 AA.

const canvas = document.createElement("canvas").getContext("2d");

function channels(colour) {
  canvas.clearRect(0, 0, 1, 1);
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  return [...canvas.getImageData(0, 0, 1, 1).data].map((value) => value / 255);
}

function luminance(colour) {
  const [red, green, blue] = colour.map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function background(element) {
  const colour = channels(getComputedStyle(element).backgroundColor);
  return colour[3] > 0 ? colour : background(element.parentElement);
}

const flaws = [];
if (document.documentElement.scrollWidth > document.documentElement.clientWidth) flaws.push("too wide");
for (const element of document.querySelectorAll("body *")) {
  if (!element.checkVisibility()) continue;
  const { width, height } = element.getBoundingClientRect();
  if (element.matches("a[href], button, input, select, summary") && Math.min(width, height) < 24) {
    flaws.push(`too small: ${element.outerHTML}`);
  }
  const shades = [channels(getComputedStyle(element).color), background(element)].map(luminance);
  const contrast = (Math.max(...shades) + 0.05) / (Math.min(...shades) + 0.05);
  if (contrast < 4.5) flaws.push(`too faint: ${element.outerHTML}`);
}
return flaws;
