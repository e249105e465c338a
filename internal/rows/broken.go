package rows

// BrokenOff is the end of text output whose writer failed part of the way through. Every text
// reader refuses an input that ends with it.
const BrokenOff = "\n\x00lakeql: this output broke off"

// BrokenOffKey is in a JSON object around such output. An envelope of records that has it is refused.
const BrokenOffKey = "lakeql_broke_off"
