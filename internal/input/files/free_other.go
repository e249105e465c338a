//go:build !linux && !darwin

package files

// freeTempBytes is a guess here.
func freeTempBytes() int64 { return 4 << 30 }
