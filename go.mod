module github.com/parbake/parbake

go 1.26.0
