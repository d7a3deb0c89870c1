// SPDX-License-Identifier: GPL-2.0-only
// c++ regions.cpp -pthread $(pkg-config --cflags --libs pmutab)
#include <algorithm>
#include <random>
#include <thread>
#include <vector>

#include <pmutab/region.h>

// Ends the region with its scope, even when an exception leaves it.
class Region
{
public:
	explicit Region(const char *name) : name_(name)
	{
		pmutab_region_begin(name_);
	}
	~Region()
	{
		pmutab_region_end(name_);
	}
	Region(const Region &) = delete;
	Region &operator=(const Region &) = delete;

private:
	const char *name_;
};

static void work(unsigned int seed)
{
	Region whole("work");
	std::vector<unsigned long> numbers(1 << 17);

	std::generate(numbers.begin(), numbers.end(), std::minstd_rand(seed));
	Region sorting("sort");
	std::sort(numbers.begin(), numbers.end());
}

int main()
{
	std::thread first(work, 1), second(work, 2);

	first.join();
	second.join();
}
