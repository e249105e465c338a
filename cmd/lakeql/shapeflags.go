package main

import (
	"github.com/spf13/pflag"
)

func (o *loadFlags) shapeFlags(*pflag.FlagSet) {}
