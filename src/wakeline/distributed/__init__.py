"""The same steps on partitions, on one machine or on Dask."""
