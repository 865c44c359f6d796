package process

import "os"

// Exhaustive is true under `make exhaustive`.
var Exhaustive = os.Getenv("EXHAUSTIVE") == "true"

// InSample says whether to run one of many like cases. Unless the run is Exhaustive, that is the first of every few.
func InSample(index, every int) bool { return Exhaustive || index%every == 0 }
