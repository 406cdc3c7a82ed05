// Package lab leads from measurements back to the model: from the atoms that a sensor's shots have counted, to the
// quantity that it senses. Values are in recoil units.
package lab
