// Package scenario plays the files in cases/ through the engine: for the operator, for the plugin's wait and for
// preflight, and again with each change that must not matter. README.md has the format.
package scenario
