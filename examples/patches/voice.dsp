// A voice for broadcast: no rumble, a little presence, and gentle compression.
// Save this file while a room runs, and the stem changes over to it.
import("stdfaust.lib");

rumble = fi.highpass(2, 80);
presence = fi.peak_eq(3, 3500, 2500);                  // decibels, hertz, width
compressor = co.compressor_mono(3, -24, 0.005, 0.12);  // ratio, threshold, attack, release

process = rumble : presence : compressor;
