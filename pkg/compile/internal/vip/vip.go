// Package vip keeps a floating address on a control-plane node whose API server is healthy.
package vip

import "github.com/parbake/parbake/pkg/compile/internal/plan"

// Add lets a control-plane node hold kubernetes.vip.
func Add(*plan.Plan) {}
