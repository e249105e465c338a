package rows

// BrokenOff is the end of text output whose writer failed part of the way through. Every text
// reader refuses an input that ends with it.
const BrokenOff = "\n\x00lakeql: this output broke off"
