package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (o *loadFlags) mergeFlags(*cobra.Command, *pflag.FlagSet) {}
