// Two inlined lambdas, and two instances of a template that differ deep in their arguments.
#include <map>
#include <string>
#include <vector>

static volatile long sink;

template <class Table> __attribute__((noinline)) long search(const Table &, long count)
{
	for (long i = 0; i < count; i++)
		sink = sink + (long)sizeof(typename Table::mapped_type::value_type);
	return sink;
}

int main()
{
	auto add = [](long count) __attribute__((always_inline))
	{
		for (long i = 0; i < count; i++)
			sink = sink + i;
	};
	auto multiply = [](long count) __attribute__((always_inline))
	{
		for (long i = 0; i < count; i++)
			sink = sink * i;
	};

	add(30000000);
	multiply(30000000);
	search(std::map<std::string, std::vector<double>>(), 30000000);
	search(std::map<std::string, std::vector<short>>(), 30000000);
}
